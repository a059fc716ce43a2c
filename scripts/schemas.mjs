// The JSON Schemas come from the TypeScript types, so the two cannot drift apart.
import { fileURLToPath } from 'node:url'
import { createGenerator } from 'ts-json-schema-generator'

/** @type {Record<string, { source: string, type: string }>} */
export const SCHEMAS = {
  config: { source: 'harness/model/config.ts', type: 'Config' },
  result: { source: 'harness/model/result.ts', type: 'RunResult' },
}

/**
 * @param {string} name A key of `SCHEMAS`.
 * @returns {object}
 */
export function schemaOf(name) {
  const entry = SCHEMAS[name]
  if (entry === undefined) throw new Error(`There is no schema named ${name}`)
  const path = fileURLToPath(new URL(`../${entry.source}`, import.meta.url))
  return createGenerator({ path, type: entry.type, skipTypeCheck: true, topRef: false }).createSchema(entry.type)
}
