package inspect

// Operations maps each endpoint's name to its method and path.
func (h *Handler) Operations() map[string]string {
	operations := map[string]string{}
	for _, e := range h.endpoints() {
		operations[e.name] = e.method + " " + e.path
	}
	return operations
}
