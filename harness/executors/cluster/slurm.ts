import { HarnessError } from '../../model/errors.js'
import { ask, mebibytes, minutes, type Queue } from './queue.js'

/** The user's defaults for these commands, such as SQUEUE_PARTITION, are filters that could hide a running job. */
function withoutFilters(): NodeJS.ProcessEnv {
  const filters = Object.keys(process.env).filter((name) => /^(SQUEUE|SCANCEL)_/.test(name))
  return Object.fromEntries(filters.map((name) => [name, undefined]))
}

const ownJobs = (): string => `--user=${process.getuid?.()}`

/** Slurm. A submission is one job array. */
export const slurm: Queue = {
  async *submit({ name, folder, writeScript, count, resources, extraArgs }) {
    const defaults = [
      '--nodes=1',
      `--cpus-per-task=${resources.cores}`,
      // Slurm refuses --mem beside --mem-per-cpu or --mem-per-gpu.
      ...(extraArgs.some((arg) => arg.startsWith('--mem-per')) ? [] : [`--mem=${mebibytes(resources.memoryBytes)}M`]),
      `--time=${minutes(resources.wallTimeMs)}`,
      '--export=ALL',
      '--no-requeue',
      // The script keeps its own log: Slurm would take a % or \ in the folder's path for a pattern.
      '--output=/dev/null',
    ]
    const fixed = ['--parsable', `--job-name=${name}`, `--array=0-${count - 1}`]
    const script = writeScript('array', '$SLURM_ARRAY_TASK_ID')
    const answer = await ask('sbatch', [...defaults, ...extraArgs, ...fixed, script], { cwd: folder })
    const id = /^(\d+)(;.*)?$/m.exec(answer)?.[1]
    if (id === undefined) throw new HarnessError(`sbatch gave no job id. It said: ${answer || 'nothing'}`)
    for (let number = 0; number < count; number++) yield `${id}_${number}`
  },

  async active(submissions) {
    const names = `--name=${submissions.map(({ name }) => name).join(',')}`
    const args = ['--noheader', '--all', '--array', '--states=all', ownJobs(), names, '--format=%i %T']
    const rows = (await ask('squeue', args, { env: withoutFilters() })).split('\n').map((row) => row.trim().split(' '))
    return new Set(rows.flatMap(([id, state = '']) => (id && !ENDED.has(state) ? [id] : [])))
  },

  async cancel({ name }) {
    await ask('scancel', [ownJobs(), `--name=${name}`], { env: withoutFilters() })
  },
}

const ENDED = new Set([
  'BOOT_FAIL',
  'CANCELLED',
  'COMPLETED',
  'DEADLINE',
  'FAILED',
  'NODE_FAIL',
  'OUT_OF_MEMORY',
  'PREEMPTED',
  'TIMEOUT',
])
