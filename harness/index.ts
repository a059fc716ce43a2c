export { isolatedMap, runJobs } from './api/jobs/run-jobs.js'
export type { IsolatedMapOptions, Job, JobContext, JobResult, RunJobsOptions } from './api/jobs/types.js'
export { buildMatrix, type MatrixOptions, type RunMatrixOptions, runMatrix } from './api/matrix.js'
export { mapReduce } from './map-reduce/map-reduce.js'
export type { MapReduceOptions, MapReducePool, MapSlice, RoundOptions, RoundResult } from './map-reduce/types.js'
export type { Cell } from './model/cell.js'
export type {
  BackendConfig,
  Config,
  ExpectationConfig,
  ExpectRule,
  ResourcesConfig,
  WorkloadConfig,
} from './model/config.js'
export type { RunEvent } from './model/events.js'
export type { ModeName } from './model/modes.js'
export type { Expectation, Outcome } from './model/outcome.js'
export type { CellResult, RunResult } from './model/result.js'
export type { Workload, WorkloadContext } from './model/workload.js'
export { defineConfig } from './plan/config/define.js'
