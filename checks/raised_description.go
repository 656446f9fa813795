package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// descriptionRules are raised by --deep as it renders the descriptions.
func descriptionRules() []Rule {
	return []Rule{{
		ID: ruleid.DescriptionRender, Severity: Error,
		Summary: "PyPI can render the description",
		Doc: "With `--deep`: readme_renderer, which PyPI uses, refuses a description in reStructuredText. That is also the format of one with no `Description-Content-Type`. " +
			"Markdown and plain text always render. A text that several files share is reported once. With `index: private` it is a warning.",
		Fix: "correct that line of the README, without Sphinx's roles and directives, and build again",
	}, {
		ID: ruleid.DescriptionSkipped, Severity: Warning,
		Summary: "readme_renderer is there to render the description",
		Doc:     "With `--deep`: neither the wheelhouse nor the index has wheels of readme_renderer and its dependencies for this Python, so no description was rendered.",
		Fix:     "add readme_renderer and its dependencies to the wheelhouse or the index",
	}}
}
