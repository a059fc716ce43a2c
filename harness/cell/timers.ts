// Taken now, in case the workload installs fake timers.
const immediately = setImmediate
export const later: (run: () => void, ms: number) => unknown = setTimeout

export const nextTurn = (): Promise<void> => new Promise((resolve) => immediately(resolve))
export const pause = (ms: number): Promise<void> => new Promise((resolve) => later(resolve, ms))
