// For values that differ from a serial run's.
import { inspect, isDeepStrictEqual } from 'node:util'

export const seen = []

export const lastValues = []

export const start = (id) => Object.assign(create(id), { id }).on('message', (said) => said.value && seen.push(said))

export async function callOnce(workload, id, count) {
  const value = [steady(structuredClone(await workload(contextOf(id, count))), 'value')]
  if (isDeepStrictEqual(value, lastValues[id * CALLS + count])) return
  lastValues[id * CALLS + count] = value
  isMain ? seen.push({ id, count, value }) : send(parent, { id, count, value })
}

// Leaves out the parts that differ between serial runs too, such as clocks.
export function steady(value, part) {
  if (VARYING.includes(part)) return null
  if (typeof value === 'string' && VARYING.some((one) => one.startsWith(`${part} (word`)))
    return value.split(/[\s,;:|"\x27()[\]{}<>]+/).filter((_, at) => !VARYING.includes(`${part} (word ${at + 1})`))
  if (Array.isArray(value)) return value.map((item, at) => steady(item, `${part}[${at}]`))
  if (value?.constructor !== Object) return value
  const entries = VARYING.includes(`${part} (keys)`) ? [] : Object.entries(value)
  return Object.fromEntries(entries.map(([key, item]) => [key, steady(item, `${part}.${key}`)]))
}

export async function compare() {
  const workload = await load()
  for (const id of ids) {
    for (let count = 0; count < CALLS; count++) {
      const serial = [steady(structuredClone(await workload(contextOf(id, count))), 'value')]
      const wrong = seen.find((one) => one.id === id && one.count === count && !isDeepStrictEqual(one.value, serial))
      if (wrong) fail('wrong-result', `Got ${inspect(wrong.value[0])}, and in a serial run ${inspect(serial[0])}`)
    }
  }
}

export const run = () => (isMain ? main().then(compare).then(finished) : work())
