import { modesWhere } from '../../model/modes.js'

export const DEFAULTS = {
  modes: modesWhere(({ byDefault }) => byDefault.run),
  workers: 4,
  iterations: 10,
  /** Fixed, so that `list`, `run`, its shards and a resumed run all agree on the plans without being told. */
  seed: 1,
  timeout: '60s',
  repeat: 1,
  batchTime: '5m',
  maxBatches: 100,
  batchRetries: 2,
}
/** What `check` and `scan` give a trial in place of the default timeout, if its workload is quick. */
export const SHORT_TIMEOUT_MS = 15_000

/** The largest values accepted. Anything beyond is far more likely a slip than a wish, and is refused at once. */
export const MAX = {
  cells: 100_000,
  workers: 256,
  iterations: 1_000_000,
  repeat: 1_000_000,
  jobs: 1024,
  /** Slurm's default limit on a job array. */
  batches: 1000,
  batchRetries: 100,
  cores: 4096,
  seed: Number.MAX_SAFE_INTEGER,
} as const
