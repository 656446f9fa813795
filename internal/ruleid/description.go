package ruleid

// The IDs that --deep raises as it renders the descriptions.
const (
	DescriptionRender  = "description-render"
	DescriptionSkipped = "description-skipped"
)
