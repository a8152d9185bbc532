name: desk
model: gpt-4.1
models:
  gpt-4.1: {retries: 0}
agents:
  billing:
    description: Refunds
    tools: [refund]
  orders:
    description: Parcels
tools:
  refund:
    description: Refunds an order
    parameters:
      order: The order's number
    command: [printf, "refunded %s", "{order}"]
    approve: true
