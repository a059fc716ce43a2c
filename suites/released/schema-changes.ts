/**
 * Flattens a JSON Schema to a map from each path, such as `.cells[].id`, to the types and the literal values that it
 * allows, and whether it is required. The names of definitions play no part, so they may change.
 */
function flatten(schema, { definitions }) {
  const paths = new Map()
  const visit = (node, path, required, open) => {
    if (node.$ref) {
      const name = decodeURIComponent(node.$ref.split('/').at(-1))
      if (!open.includes(name)) visit(definitions[name], path, required, [...open, name])
      return
    }
    if (node.anyOf) {
      for (const branch of node.anyOf) visit(branch, path, required, open)
      return
    }
    // Each member of a union of events has paths of its own.
    const kind = node.properties?.type?.const
    const here = kind ? `${path}<${kind}>` : path
    const entry = paths.get(here) ?? { types: new Set(), values: new Set(), required }
    paths.set(here, entry)
    const values = node.enum ?? ('const' in node ? [node.const] : null)
    for (const type of [node.type ?? 'anything'].flat()) {
      entry.types.add(type)
      if (values === null) entry.values.add(`any ${type}`)
    }
    for (const value of values ?? []) entry.values.add(value === null ? 'any null' : JSON.stringify(value))
    for (const [key, child] of Object.entries(node.properties ?? {})) {
      visit(child, `${here}.${key}`, node.required?.includes(key) ?? false, open)
    }
    if (node.items) visit(node.items, `${here}[]`, false, open)
    if (typeof node.additionalProperties === 'object') visit(node.additionalProperties, `${here}.*`, false, open)
  }
  visit(schema, '', true, [])
  return paths
}

/**
 * The changes between two schemas that would break a user. Neither kind may lose a field or a value. What users write
 * (`input`) may not gain a required field; what they read (`output`) may not gain a type or make a field optional.
 */
export function breakingChanges(kind, released, current) {
  const [before, after] = [released, current].map((schema) => flatten(schema, schema))
  const changes = []
  for (const [path, old] of before) {
    const now = after.get(path)
    if (now === undefined) {
      changes.push(`${path} is gone`)
      continue
    }
    for (const value of old.values) if (!now.values.has(value)) changes.push(`${path} no longer allows ${value}`)
    if (kind === 'input') continue
    for (const type of now.types) if (!old.types.has(type)) changes.push(`${path} may now be ${type}`)
    if (old.required && !now.required) changes.push(`${path} is now optional`)
  }
  for (const [path, { required }] of kind === 'input' ? after : []) {
    const parent = before.get(path.slice(0, path.lastIndexOf('.')))
    if (required && !before.get(path)?.required && parent?.types.has('object')) changes.push(`${path} is now required`)
  }
  return changes
}
