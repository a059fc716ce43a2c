// For values that differ from a serial run's.
import { inspect, isDeepStrictEqual } from 'node:util'

export const seen = []

export const lastValues = []

export const start = (id) => Object.assign(create(id), { id }).on('message', (said) => said.value && seen.push(said))

export async function callOnce(workload, id, count) {
  const value = [structuredClone(await workload(contextOf(id, count)))]
  if (isDeepStrictEqual(value, lastValues[id * CALLS + count])) return
  lastValues[id * CALLS + count] = value
  isMain ? seen.push({ id, count, value }) : send(parent, { id, count, value })
}

export async function compare() {
  const workload = await load()
  for (const id of ids) {
    for (let count = 0; count < CALLS; count++) {
      const serial = [structuredClone(await workload(contextOf(id, count)))]
      const wrong = seen.find((one) => one.id === id && one.count === count && !isDeepStrictEqual(one.value, serial))
      if (wrong) fail('wrong-result', `Got ${inspect(wrong.value[0])}, and in a serial run ${inspect(serial[0])}`)
    }
  }
}

export const run = () => (isMain ? main().then(compare).then(finished) : work())
