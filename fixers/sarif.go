package fixers

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	Rule         string            `json:"ruleId"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations,omitempty"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message"`
}

// SARIF returns a plan's findings as a SARIF 2.1.0 log. A result's fingerprint comes from its
// cause alone, so it outlasts moved lines and new wording.
func SARIF(p *plan.Plan) ([]byte, error) {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "fixperms"
	for _, f := range p.Findings {
		rule := sarifRule{cmp.Or(f.Audit, f.Fixer), sarifText{"A finding of fixperms: " + cmp.Or(f.Audit, f.Fixer)}}
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		run.Results = append(run.Results, newSARIFResult(rule.ID, f))
	}
	log, err := json.MarshalIndent(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}, "", "  ")
	return append(log, '\n'), err
}

func newSARIFResult(rule string, f plan.Finding) sarifResult {
	paragraphs := slices.Concat([]string{f.Title + "."}, f.Diagnosis, f.Warnings, f.Next)
	if f.Audit != "" {
		paragraphs = append(paragraphs, "To suppress this, comment `"+ignoreWord+" REASON` at this line, or list the cause `"+f.Cause+"` in the settings.")
	}
	result := sarifResult{
		Rule: rule, Level: "warning", Message: plainSARIF(strings.Join(paragraphs, "\n\n")),
		Fingerprints: map[string]string{"fixpermsCause/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(f.Cause)))},
	}
	places := f.Locations()
	if len(places) == 0 && len(f.Copies) > 0 { // GitHub refuses a result that has no location
		places = []plan.Place{{Path: f.Copies[0].Path, Line: f.Copies[0].Line, Note: f.Copies[0].Note}}
	}
	// Viewers show only a result's first location, and offer the related ones.
	for i, place := range places {
		location := sarifLocation{ID: i, Message: plainSARIF(cmp.Or(place.Note, f.Title))}
		location.Physical.Artifact.URI = (&url.URL{Path: place.Path}).String()
		location.Physical.Region.Line = max(place.Line, 1)
		if i == 0 {
			result.Locations = []sarifLocation{location}
		} else {
			result.Related = append(result.Related, location)
		}
	}
	return result
}

// plainSARIF escapes what SARIF would read as a link or a placeholder.
func plainSARIF(prose string) sarifText {
	return sarifText{strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(prose)}
}
