// For a workload that only loads the package.

export const callOnce = (workload) => workload()

export const forRepeats = (workload) => workload
