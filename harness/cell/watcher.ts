// The environment variables through which the runner directs the native watcher, in every process of a cell.

/** The watcher's path. */
export const WATCHER_VARIABLE = 'ISOMATRIX_NAPI_WATCHER'
/** The file that it appends its records to. */
export const LOG_VARIABLE = 'ISOMATRIX_NAPI_LOG'
/** If set, it checks Node-API's rules. */
export const RULES_VARIABLE = 'ISOMATRIX_NAPI_RULES'
/** Set under `--stress`, to the seed of its delays. */
export const STRESS_VARIABLE = 'ISOMATRIX_STRESS'
/** If set, its recorder is loaded with the first addon. It holds the watcher's path and the trial's folder, as JSON. */
export const RECORDER_VARIABLE = 'ISOMATRIX_RECORDER'
