/**
 * What must happen for a fault to strike, the most easily met first. With `call-in-flight` a worker must be stopped
 * during a call, and with `stopped-while-loading` while it loads the addon. A fault that plain use meets has none.
 */
export const CONDITIONS = ['call-in-flight', 'stopped-while-loading'] as const
export type Condition = (typeof CONDITIONS)[number]

/** The most easily met of some conditions. Null stands for plain use, and is also the answer for an empty list. */
export function easiest(conditions: (Condition | null)[]): Condition | null {
  if (conditions.includes(null)) return null
  return CONDITIONS.find((condition) => conditions.includes(condition)) ?? null
}

/** The condition under which at least one of these faults strikes. */
export function conditionOf(faults: { condition?: Condition }[]): Condition | null {
  return easiest(faults.map(({ condition }) => condition ?? null))
}
