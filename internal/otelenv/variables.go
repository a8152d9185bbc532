package otelenv

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"
)

type protocol string

const (
	off      protocol = ""
	overHTTP protocol = "http/protobuf"
	overGRPC protocol = "grpc"
	// overJSON is for traces. The exporter of metrics has only protobuf, and sends that.
	overJSON protocol = "http/json"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// otlp returns the name and the value of the variable that sets an OTLP option for a signal.
func otlp(signal, option string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_" + signal + "_" + option; variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + option
	}
	return name, variable(name)
}

// protocolFor says how a signal, TRACES or METRICS, is exported. The exporters read
// the other variables themselves.
func protocolFor(signal string) (protocol, error) {
	exporterName := "OTEL_" + signal + "_EXPORTER"
	exporter := strings.ToLower(variable(exporterName))
	endpointName, endpoint := otlp(signal, "ENDPOINT")
	switch {
	case strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return off, nil
	case exporter != "" && exporter != "otlp":
		return off, fmt.Errorf("%s is %q; it may be otlp or none", exporterName, exporter)
	}
	// An exporter that cannot read its endpoint would send to the default one instead.
	if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return off, fmt.Errorf("%s must be a URL that starts with http:// or https://", endpointName)
	}
	protocolName, chosen := otlp(signal, "PROTOCOL")
	over := cmp.Or(protocol(strings.ToLower(chosen)), overHTTP)
	if over != overHTTP && over != overJSON && over != overGRPC {
		return off, fmt.Errorf("%s is %q; it may be %s, %s or %s", protocolName, chosen, overHTTP, overJSON, overGRPC)
	}
	return over, nil
}
