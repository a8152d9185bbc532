// JSON that keeps integers beyond 2^53, which a plain parse would round on their
// way through a form and back into a run.

export function parse(source) {
  if (!/\d{16}/.test(source)) return JSON.parse(source);
  return JSON.parse(source, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value);
}

export const isRecord = value => typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);
