/** The ways that people run code, for each of which `check` gives an answer. */
export const USE_IDS = ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process'] as const
export type UseId = (typeof USE_IDS)[number]
