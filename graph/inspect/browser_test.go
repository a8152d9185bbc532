package inspect_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reeve-go/reeve/internal/testenv"
)

// tab drives a real browser as a person would: by the words on the page.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// patience is generous because the machine may be busy. A passing test never uses it up.
const patience = 45 * time.Second

func openBrowser(t testing.TB) context.Context {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Chromium(t)), chromedp.UserDataDir(t.TempDir()), chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range strings.Fields(`headless disable-gpu disable-quic no-first-run disable-background-networking
		disable-component-update disable-sync hide-scrollbars`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // closes it gently, so that its folder is at rest
		stopProcess()
	})
	check(t, chromedp.Do(ctx))
	return ctx
}

// openTab fails the test if the page throws or breaks its content security policy.
func openTab(t testing.TB, browser context.Context, url string) tab { //nolint:revive // t goes first in a helper
	ctx, closeTab := chromedp.NewContext(browser)
	check(t, chromedp.Do(ctx))
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Source != "network" && (m.IsException() || m.Type == "error") {
				t.Errorf("console: %s at %s:%d", m.Text, m.URL, m.Line+1)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-read })
	page := tab{t, ctx}
	page.do("open "+url, chromedp.Navigate(url))
	return page
}

func (p tab) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatalf("%s: %v\nThe page says:\n%s", what, err, evaluate[string](p, "document.body.innerText"))
	}
}

func evaluate[T any](p tab, expression string) T {
	return must(chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)))
}

// until waits for a JavaScript expression to hold.
func (p tab) until(expression string) {
	p.t.Helper()
	p.do("wait for "+expression, chromedp.Evaluate[chromedp.Void](
		fmt.Sprintf(`(async () => { while (!(%s)) await new Promise(resolve => setTimeout(resolve, 20)); })()`, expression), chromedp.EvalAwaitPromise))
}

// sees waits until an element that matches the selector shows the text.
func (p tab) sees(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => (e.innerText ?? e.textContent).includes(%q))`, selector, text))
}

// press works a control from the keyboard, and so also shows that this is possible.
func (p tab) press(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.innerText.trim().startsWith(%q) && (e.focus(), document.activeElement === e))`, selector, text))
	p.do("press "+text, chromedp.KeyEvent("\r"))
}

// fill types into the field with a label, in place of what it holds.
func (p tab) fill(label, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll("label")].some(e => e.firstChild.textContent.startsWith(%q) && (e.control.focus(), e.control.select?.(), true))`, label))
	p.do("fill "+label, chromedp.KeyEvent(text))
}

func (p tab) visit(hash string) {
	p.t.Helper()
	p.do("visit "+hash, chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.hash = %q", hash)))
}
