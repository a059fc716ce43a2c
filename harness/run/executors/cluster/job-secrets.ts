// How secrets reach a job: through the environment that the scheduler passes on, and never through a file.
import { withoutInherited } from '../../../record/inherited.js'
import { createMask } from '../../../record/secrets/mask.js'
import { mapStrings } from '../../../record/secrets/recognize.js'
import { restoreSecrets } from '../../../record/secrets/restore.js'
import type { Order } from './mailbox.js'

const VARIABLE = 'ISOMATRIX_JOB_SECRETS'

/** Moves each string that holds a secret from the orders to `env`. */
export function takeSecrets<T extends Pick<Order, 'cells'>>(orders: T[]): { orders: T[]; env: Record<string, string> } {
  const mask = createMask({ cells: orders.flatMap(({ cells }) => cells) })
  const secrets: string[] = []
  const masked = mapStrings(withoutInherited(orders), (text, place) => {
    if (!mask.finds(text, place)) return text
    if (!secrets.includes(text)) secrets.push(text)
    return `<secret:${secrets.indexOf(text)}>`
  })
  // Some schedulers split a variable's value at commas and line breaks.
  const value = Buffer.from(JSON.stringify({ ...secrets })).toString('base64url')
  return { orders: masked, env: secrets.length > 0 ? { [VARIABLE]: value } : {} }
}

/** Puts them back in a job's order, and keeps the variable from its cells. */
export function putSecretsBack(order: Order): Order {
  const secrets = JSON.parse(Buffer.from(process.env[VARIABLE] ?? '', 'base64url').toString() || '{}')
  delete process.env[VARIABLE]
  const { data, unset } = restoreSecrets(order, secrets)
  if (unset.length > 0) throw new Error(`The scheduler did not pass on the variable ${VARIABLE}, which a cell needs.`)
  return data
}
