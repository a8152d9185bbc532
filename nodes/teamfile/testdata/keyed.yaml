orchestration: {pattern: supervisor, model: gpt-4o}
agents:
  billing_agent:
    name: Billing Agent
    description: Charges, refunds and invoices
    model: gpt-4.1-mini
    tools: [process_refund]
    knowledge: [billing_faqs]
