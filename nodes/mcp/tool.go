package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/nodes"
)

const maxTools = 1000

var notInName = regexp.MustCompile(`[^\w-]`)

func (c *Client) list(ctx context.Context, session *sdk.ClientSession) error {
	var listed []*sdk.Tool
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("listing the tools: %w", err)
		}
		if listed = append(listed, t); len(listed) > maxTools {
			return fmt.Errorf("the server lists more than %d tools", maxTools)
		}
	}
	// A recorded request to a model must not depend on the server's order.
	slices.SortFunc(listed, func(a, b *sdk.Tool) int { return cmp.Compare(a.Name, b.Name) })
	names := map[string]int{}
	for _, t := range listed {
		names[notInName.ReplaceAllString(t.Name, "_")]++
	}
	for _, t := range listed {
		name := notInName.ReplaceAllString(t.Name, "_")
		if len(name) > 64 || name == "" || name != t.Name && names[name] > 1 {
			name = fmt.Sprintf("%s_%.4x", clip.Head(name, 55), sha256.Sum256([]byte(t.Name)))
		}
		c.tools = append(c.tools, c.tool(name, t))
	}
	return nil
}

func (c *Client) tool(name string, t *sdk.Tool) nodes.Tool {
	tool := nodes.Tool{Name: name, Description: c.secrets.Hide(cmp.Or(t.Description, t.Title)), Timeout: c.server.Timeout}
	raw, _ := json.Marshal(t.InputSchema) // It was decoded from JSON.
	if raw = c.secrets.HideBytes(raw); t.InputSchema != nil && schema.Check(raw) == nil {
		tool.Schema = raw
	} else {
		// One odd schema must not cost the user the tool: the server checks arguments too.
		tool.Description += fmt.Sprintf("\nThe arguments must fit this JSON Schema: %s", raw)
	}
	tool.Func = func(ctx context.Context, arguments json.RawMessage) (string, error) {
		params := &sdk.CallToolParams{Name: t.Name, Arguments: arguments}
		if key := graph.IdempotencyKey(ctx); key != "" {
			params.Meta = sdk.Meta{"reeve/idempotency-key": key}
		}
		var result *sdk.CallToolResult
		err := c.use(ctx, func(ctx context.Context, session *sdk.ClientSession) (err error) {
			result, err = session.CallTool(ctx, params)
			return err
		})
		if err != nil {
			return "", err
		}
		text := c.secrets.Hide(c.text(ctx, name, result))
		if result.IsError {
			return "", errors.New(cmp.Or(text, "the tool failed and gave no reason"))
		}
		return text, nil
	}
	return tool
}

func (c *Client) text(ctx context.Context, tool string, result *sdk.CallToolResult) string {
	var parts []string
	hasText := false
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts, hasText = append(parts, content.Text), true
		case *sdk.ImageContent:
			parts = append(parts, c.attach(ctx, tool, content.MIMEType, content.Data))
		case *sdk.AudioContent:
			parts = append(parts, c.attach(ctx, tool, content.MIMEType, content.Data))
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[link to %s: %s]", content.Name, content.URI))
		case *sdk.EmbeddedResource:
			if r := content.Resource; r != nil && r.Blob != nil {
				parts = append(parts, c.attach(ctx, tool, r.MIMEType, r.Blob))
			} else if r != nil {
				parts = append(parts, r.URI+"\n"+r.Text)
			}
		}
	}
	// Servers are asked to repeat structured content as text, and most do.
	if !hasText && result.StructuredContent != nil {
		raw, _ := json.Marshal(result.StructuredContent) // It was decoded from JSON.
		parts = append(parts, string(raw))
	}
	return strings.Join(parts, "\n")
}

// attach makes bytes a file of the worker's report, and returns what the model is told instead.
func (c *Client) attach(ctx context.Context, tool, mediaType string, data []byte) string {
	if mediaType == "" { // optional for a resource
		mediaType, _, _ = strings.Cut(http.DetectContentType(data), ";")
	}
	f := nodes.File{Name: fmt.Sprintf("%s-%.4x", tool, sha256.Sum256(data)), MediaType: c.secrets.Hide(mediaType), Data: c.secrets.HideBytes(data)}
	if extensions, _ := mime.ExtensionsByType(mediaType); len(extensions) > 0 {
		_, subtype, _ := strings.Cut(mediaType, "/")
		f.Name += extensions[max(slices.Index(extensions, "."+subtype), 0)]
	}
	if _, inWorker := nodes.BriefOf(ctx); !inWorker || nodes.Attach(ctx, f) != nil {
		return fmt.Sprintf("[%s, %d bytes, not shown]", mediaType, len(data))
	}
	return fmt.Sprintf("[%s, %d bytes, attached to your report as %s]", mediaType, len(data), f.Name)
}
