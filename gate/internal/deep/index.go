package deep

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"sync"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
)

const (
	// indexStall is how long one try may get no byte, and indexTimeout how long a round of questions may take.
	indexStall, indexTimeout = 30 * time.Second, 15 * time.Minute
)

// indexAnswers are what the index said of the candidate's projects.
type indexAnswers struct {
	// baseline is the folder of the last release's files, or empty.
	baseline string
	// baselines says what became of each project's last release.
	baselines Results

	client   *index.Client // nil if there is no index
	projects []*indexProject
}

// An indexProject is a project of the candidate, and the index's page for it.
type indexProject struct {
	name string // normalized
	// version is the candidate's highest, and files are the names of its files.
	version string
	files   []string
	listed  []listedFile
	err     error // why the page could not be read
}

// A listedFile is a distribution on a project's page.
type listedFile struct {
	index.File
	kind    dist.Kind
	version string
}

// askIndex needs only the files' names, so it runs beside the scan. s.err may be set.
func (s *Stage) askIndex(ctx context.Context) *indexAnswers {
	address, err := url.Parse(s.opts.IndexURL)
	if s.opts.IndexURL == "" || err != nil || s.err != nil { // the gate has refused a bad address
		return &indexAnswers{}
	}
	var names []string
	for _, file := range s.files {
		names = append(names, file.Name())
	}
	return s.askAbout(ctx, &index.Client{URL: address, Stall: indexStall}, names)
}

func (s *Stage) askAbout(ctx context.Context, client *index.Client, names []string) *indexAnswers {
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	if s.opts.Progress != nil {
		s.opts.Progress("asking the index")
	}
	answers := &indexAnswers{client: client, projects: indexProjects(names)}
	eachRequest(answers.projects, func(p *indexProject) { p.listed, p.err = listFiles(ctx, client, p.name) })
	if s.opts.Baseline == "" {
		answers.baseline, answers.baselines = s.downloadBaseline(ctx, answers)
	}
	return answers
}

// indexProjects leaves out a file with no valid name or version, which other rules block.
func indexProjects(names []string) (projects []*indexProject) {
	byName := map[string]*indexProject{}
	for _, file := range names {
		_, name, version := dist.ParseName(file)
		if !pep440.ValidName(name) || !pep440.Valid(version) {
			continue
		}
		name = pep440.NormalName(name)
		if byName[name] == nil {
			byName[name] = &indexProject{name: name}
			projects = append(projects, byName[name])
		}
		p := byName[name]
		if p.files = append(p.files, file); pep440.Compare(version, p.version) > 0 {
			p.version = version
		}
	}
	return projects
}

var olderSdist = regexp.MustCompile(`\.(zip|tgz|tar|tar\.bz2|tar\.xz)$`)

// listFiles returns the wheels and sdists on a project's page.
func listFiles(ctx context.Context, client *index.Client, project string) ([]listedFile, error) {
	files, err := client.Files(ctx, project)
	return distributionsOf(project, files), err
}

func distributionsOf(project string, files []index.File) (listed []listedFile) {
	for _, file := range files {
		kind, name, version := dist.ParseName(olderSdist.ReplaceAllString(file.Name, ".tar.gz"))
		if pep440.NormalName(name) == project && pep440.Valid(version) {
			listed = append(listed, listedFile{file, kind, version})
		}
	}
	return listed
}

// eachRequest calls ask for each item, a few at a time.
func eachRequest[T any](items []T, ask func(T)) {
	slots := make(chan struct{}, index.MaxRequests)
	var group sync.WaitGroup
	for _, item := range items {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			ask(item)
		})
	}
	group.Wait()
}

func (s *Stage) judgeIndex(ctx context.Context, archives []*dist.Archive) (results Results) {
	answers := s.index()
	if answers.client == nil {
		return indexCheck("index", "all packages", evidence.StepSkipped, "no index was given")
	}
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	for _, p := range answers.projects {
		results.add(s.judgeUpload(ctx, answers.client, p, archives))
	}
	if results.Err == nil { // or else each further question would fail as slowly
		results.add(s.judgeDependencies(ctx, answers, archives))
	}
	results.add(answers.baselines)
	return results
}

func indexCheck(kind, name string, status evidence.Status, detail string) Results {
	return Results{Checks: []evidence.DeepCheck{{Kind: kind, Name: name, Status: status, Detail: detail}}}
}

// indexFault leaves a check unverified. The index's own words may repeat a password.
func (s *Stage) indexFault(kind, name string, err error) Results {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the index took longer than the limit of %v", indexTimeout)
	}
	results := indexCheck(kind, name, evidence.StepUnverified, "")
	results.Err = errors.New(s.maskCredentials(err.Error()))
	return results
}
