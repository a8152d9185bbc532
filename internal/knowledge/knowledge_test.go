package knowledge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func open(t testing.TB, name string) *Index {
	x, err := Open(name, 3)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func sources(t testing.TB, x *Index, query string) []string {
	documents, err := x.GetRelevantDocuments(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, d := range documents {
		found = append(found, d.Metadata["source"].(string))
	}
	return found
}

func TestTheBestPassageComesFirstInAnyScript(t *testing.T) {
	x := open(t, folder(t, map[string]string{
		"faq.md": "# Billing\n\n## Refunds\n\nThe money is back in the account in five days.\n\n## Fees\n\nThe fee is the same for the year.\n" +
			"```\n# not a heading\n```\n\nShipping\n--------\nThe parcel is shipped by the post.\n",
		"more/fr.txt": "Le café est remboursé.",
		"de.txt":      "Die Straße ist gesperrt.",
		"ru.txt":      "Возврат денег занимает пять дней.",
		"zh1.txt":     "退款需要五个工作日。", "zh2.txt": "包裹由邮局寄出。",
		"ja.txt": "パスワードを再設定してください。",
		"ko.txt": "환불은 오일이 걸립니다.",
		"th.txt": "การคืนเงินใช้เวลาห้าวัน",
		"ar.txt": "يتم إرسال الفاتُورة شهريا",
		"hi.txt": "भुगतान पाँच दिन में होगा",
		"ids.md": "Error E10234 is a timeout.\n\n# Other\nError E10235 is a refusal.",
	}))
	for query, want := range map[string]string{
		"how is the refund paid?": "faq.md:1-5 (Billing > Refunds)",
		"heading":                 "faq.md:7-12 (Billing > Fees)",
		"ship":                    "faq.md:14-16 (Billing > Shipping)",
		"CAFE remboursement":      "more/fr.txt:1",
		"strasse":                 "de.txt:1",
		"возврата":                "ru.txt:1",
		"怎么退款":                    "zh1.txt:1",
		"ﾊﾟｽﾜｰﾄﾞを忘れた":             "ja.txt:1",
		"환불을":                     "ko.txt:1",
		"คืนเงิน":                 "th.txt:1",
		"فاتورة":                  "ar.txt:1",
		"भुगतान":                  "hi.txt:1",
		"error e10235":            "ids.md:3-4 (Other)",
	} {
		if got := sources(t, x, query); len(got) == 0 || len(got) > 3 || got[0] != want {
			t.Errorf("%s: got %q, want %s first", query, got, want)
		}
	}
	if got := sources(t, x, "zebra ?"); got != nil {
		t.Errorf("an unknown word finds %q", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	x := open(t, folder(t, map[string]string{
		"bom.MD": "\ufeff# Tea\r\n\r\nthé\r\n", "wide.txt": "\xff\xfet\x00h\x00\xe9\x00", "old.txt": "th\xe9",
		"scan.pdf": "the", "program": "\x7fELF\x00the", ".env": "the", ".git/notes.md": "the",
	}))
	x.results = 10
	if got := slices.Sorted(slices.Values(sources(t, x, "thé"))); !slices.Equal(got, []string{"bom.MD:1-3 (Tea)", "old.txt:1", "wide.txt:1"}) {
		t.Errorf("found %q", got)
	}
	if got := strings.Join(x.Notices, "\n"); len(x.Notices) != 3 || !strings.Contains(got, "Windows-1252") || !strings.Contains(got, `"scan.pdf" is skipped`) {
		t.Errorf("the notices are %s", got)
	}
	if _, err := Open(folder(t, map[string]string{"a.docx": "x"}), 3); err == nil || !strings.Contains(err.Error(), "a.docx") {
		t.Errorf("a folder with no text: %v", err)
	}
}

func TestLinksDoNotLeaveTheFolder(t *testing.T) {
	dir := folder(t, map[string]string{"docs/.data/a.md": "apple", "private/b.md": "apple"})
	for link, target := range map[string]string{
		"in.md": ".data/a.md", "up.md": "../private/b.md", "absolute.md": filepath.Join(dir, "private/b.md"), "folder": "../private", "loop": ".",
	} {
		if err := os.Symlink(target, filepath.Join(dir, "docs", link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	x := open(t, filepath.Join(dir, "docs"))
	if got := sources(t, x, "apple"); !slices.Equal(got, []string{"in.md:1"}) || len(x.Notices) != 4 {
		t.Errorf("found %q, with the notices %q", got, x.Notices)
	}
	if got := sources(t, open(t, filepath.Join(dir, "private/b.md")), "apple"); !slices.Equal(got, []string{"b.md:1"}) {
		t.Errorf("one file gives %q", got)
	}
}

func TestPassagesAreBoundedAndLoseNothing(t *testing.T) {
	text := strings.Repeat("word ", 2000) + "\n" + strings.Repeat("字", 3000) + "\n" + strings.Repeat("a line\n", 900) + strings.Repeat("# title\n", 900)
	var all strings.Builder
	for _, p := range split("a.md", text) {
		if all.WriteString(p.text); len(p.text) > idealSize+maxSize {
			t.Errorf("%s has %d bytes", p.source(), len(p.text))
		}
	}
	if strings.Join(strings.Fields(all.String()), "") != strings.Join(strings.Fields(text), "") {
		t.Error("the passages are not the text")
	}
}

func BenchmarkTenMegabytes(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		var text strings.Builder
		for j := i; text.Len() < 10_000; j += 7 {
			fmt.Fprintf(&text, "The order %d was shipped from depot %d and refunded.\n\n", j*j%50_000, j%90)
		}
		files[fmt.Sprint(i, ".md")] = text.String()
	}
	dir := folder(b, files)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			open(b, dir)
		}
	})
	x := open(b, dir)
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			sources(b, x, "when was the order 49 refunded")
		}
	})
}
