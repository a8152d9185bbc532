package classify

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var desk = [][]string{
	{"I was charged twice", "please refund my payment", "the invoice is wrong"},
	{"where is my parcel", "the delivery is late", "track my order"},
}

// unsure stands for no class.
const unsure = -1

func expect(t *testing.T, c *Classifier, cases map[string]int) {
	t.Helper()
	for text, want := range cases {
		v := c.Classify(text)
		if v.Sure != (want != unsure) || v.Sure && v.Class != want {
			t.Errorf("%.40q: got %+v, want class %d", text, v, want)
		}
	}
}

func TestThreeExamplesEach(t *testing.T) {
	expect(t, Learn(desk), map[string]int{
		"you charged me twice":          0,
		"I want a refund":               0,
		"my invoise is wrong":           0,
		"my parcel is late":             1,
		"can you track order 1042?":     1,
		"what is the capital of France": unsure,
		"tell me a joke":                unsure,
		"xqzv kjhw plmk":                unsure,
		"":                              unsure,
		" ?! \xff\x00":                  unsure,
	})
}

func TestAnyScript(t *testing.T) {
	for name, texts := range map[string][9]string{ // three examples of each class, a text of each, and one of neither
		"Chinese": {"我要申请退款", "信用卡被扣了两次钱", "发票金额不对", "我的包裹在哪里", "快递还没有送到", "什么时候发货",
			"请帮我退款", "包裹还没送到", "今天天气很好"},
		"Japanese": {"返金してください", "二重に請求されました", "請求書が間違っています", "荷物はどこですか", "配達が遅れています", "注文を追跡したい",
			"返金をお願いします", "荷物の配達はいつ", "今日は良い天気"},
		"Thai": {"ฉันต้องการขอคืนเงิน", "ถูกเรียกเก็บเงินสองครั้ง", "ใบแจ้งหนี้ไม่ถูกต้อง", "พัสดุของฉันอยู่ที่ไหน", "การจัดส่งล่าช้า", "ติดตามคำสั่งซื้อ",
			"ขอคืนเงินด้วย", "พัสดุอยู่ที่ไหนครับ", "วันนี้อากาศดี"},
		"Hindi": {"मुझे पैसे वापस चाहिए", "दो बार भुगतान कट गया", "बिल गलत है", "मेरा पार्सल कहाँ है", "डिलीवरी में देरी है", "ऑर्डर कब आएगा",
			"पैसे वापस करो", "पार्सल कब आएगा", "आज मौसम अच्छा है"},
		"Korean": {"환불을 받고 싶어요", "결제가 두 번 됐어요", "청구서가 틀렸어요", "택배가 어디에 있나요", "배송이 늦어요", "주문을 조회하고 싶어요",
			"결제 환불 부탁합니다", "택배 배송 조회", "오늘 날씨 좋다"},
		"Arabic": {"أريد استرداد المبلغ", "تم الخصم مرتين", "الفاتورة غير صحيحة", "أين شحنتي", "التوصيل متأخر", "تتبع طلبي",
			"اِسْتِرْدَاد المبلغ من فضلك", "شحنتي متأخرة", "الطقس جميل اليوم"},
		"Russian": {"верните деньги", "оплату списали дважды", "ошибка в счёте", "где моя посылка", "доставка задерживается", "отследить заказ",
			"ДЕНЬГИ СПИСАЛИ", "где посылки", "какая сегодня погода"},
		"emoji": {"💳💸", "🧾💰", "💸🏦", "📦🚚", "🚚⏰", "📦📍", "💰💳", "⏰📦", "🌞🎉"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, Learn([][]string{texts[:3], texts[3:6]}), map[string]int{texts[6]: 0, texts[7]: 1, texts[8]: unsure})
		})
	}
}

func TestSpellingsOfOneTextAreTheSame(t *testing.T) {
	for a, b := range map[string]string{
		"caf\u00e9":      "CAFE\u0301",
		"ＲＥＦＵＮＤ　１":       "refund 1",
		"what's  up?":    "What’s up",
		"ΛΟΓΟΣ":          "λογος",
		"re\u00adfund ❤": "refund❤\ufe0f",
	} {
		if !slices.Equal(words(a), words(b)) {
			t.Errorf("%q and %q differ", words(a), words(b))
		}
	}
}

func TestAnExampleIsAlwaysSureUnlessDisputed(t *testing.T) {
	c := Learn([][]string{{"turn it on", "on it turn", "help", "?"}, {"it on turn", "turn on it", "Help!"}})
	expect(t, c, map[string]int{"Turn it on.": 0, "on it turn": 0, "turn on it": 1, "help": unsure, "?": unsure})
}

func TestFewestExamples(t *testing.T) {
	expect(t, Learn(nil), map[string]int{"refund": unsure})
	expect(t, Learn([][]string{{"refund"}, {"parcel"}}), map[string]int{"a refund": 0, "parcels": 1, "hello": unsure})
	expect(t, Learn(desk[:1]), map[string]int{"refund my payment": 0, "where is my parcel": unsure})
}

func TestThresholdRisesWhenClassesCannotBeToldApart(t *testing.T) {
	separate, mixed := make([][]string, 4), make([][]string, 4)
	topics := []string{"refund payment", "track parcel", "reset password", "book flight"}
	for i := range 200 {
		text := fmt.Sprint(topics[i%4], " ", i)
		separate[i%4] = append(separate[i%4], text)
		class := i % 4
		if i%12 < 4 { // a third go to the neighbouring class
			class ^= 1
		}
		mixed[class] = append(mixed[class], text)
	}
	expect(t, Learn(separate), map[string]int{"track parcel 777": 1})
	expect(t, Learn(mixed), map[string]int{"track parcel 777": unsure})
}

func TestLearningIsDeterministic(t *testing.T) {
	const text = "refund my late order"
	want := Learn(desk).Classify(text)
	for range 10 {
		if got := Learn(desk).Classify(text); got != want {
			t.Fatalf("got %+v, then %+v", want, got)
		}
	}
}

func TestOnlyTheStartOfAHugeTextIsRead(t *testing.T) {
	start := strings.Repeat("my parcel is late ", maxBytes)[:maxBytes]
	c := Learn(desk)
	if got, want := c.Classify(start+strings.Repeat(" refund my payment", 1<<20)), c.Classify(start); got != want || !got.Sure {
		t.Errorf("got %+v, want %+v and sure", got, want)
	}
}
