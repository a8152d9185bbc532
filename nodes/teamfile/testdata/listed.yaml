name: Help Desk
orchestration:
  pattern: supervisor
agents:
  - name: Billing Agent
    description: |
      Charges, refunds and invoices.
