// The starts of the notices that a report says in another way, or leaves to the JSON.

export const NO_CALL_MET = 'No stop met a call in flight'
export const GROWTH_PER_WORKER = 'Growth per worker'
export const GROWTH_NOT_JUDGED = 'A leak was not ruled out'
export const SWEEP_WAS_CUT = "The sweep's budget left sites untried"
export const SHIPPED_CALLS = 'No workload was given, so the calls are those that isomatrix ships'
export const OTHER_TRIALS = 'Other trials of'
