import { HarnessError } from '../../../model/errors.js'
import { jobFolder } from './mailbox.js'
import { ask, mebibytes, minutes, type Queue, type Submission } from './queue.js'

/** The user's defaults for these commands, such as SQUEUE_PARTITION, are filters that could hide a running job. */
function withoutFilters(): NodeJS.ProcessEnv {
  const filters = Object.keys(process.env).filter((name) => /^(SQUEUE|SCANCEL)_/.test(name))
  return Object.fromEntries(filters.map((name) => [name, undefined]))
}

/** Slurm. A submission is one job array. */
export const slurm: Queue = {
  limitsMappedData: false,

  async *submit({ name, folder, writeScript, count, resources, extraArgs, env }) {
    const defaults = [
      '--nodes=1',
      `--cpus-per-task=${resources.cores}`,
      // Slurm refuses --mem beside --mem-per-cpu or --mem-per-gpu.
      ...(extraArgs.some((arg) => arg.startsWith('--mem-per')) ? [] : [`--mem=${mebibytes(resources.memoryBytes)}M`]),
      `--time=${minutes(resources.wallTimeMs)}`,
      '--export=ALL',
      '--no-requeue',
      ...logArgs(folder),
    ]
    const fixed = ['--parsable', `--job-name=${name}`, `--array=0-${count - 1}`]
    const script = writeScript('array', '$SLURM_ARRAY_TASK_ID')
    const answer = await ask('sbatch', [...defaults, ...extraArgs, ...fixed, script], { cwd: folder, env })
    const [, id, cluster] = /^(\d+)(?:;(\S+))?$/m.exec(answer) ?? []
    if (id === undefined) throw new HarnessError(`sbatch gave no job id. It said: ${answer || 'nothing'}`)
    for (let number = 0; number < count; number++) yield onCluster(`${id}_${number}`, cluster)
  },

  async active(submissions) {
    const active = new Set<string>()
    for (const cluster of new Set(submissions.map(clusterOf))) {
      const names = submissions.filter((submission) => clusterOf(submission) === cluster).map(({ name }) => name)
      const args = ['--noheader', '--all', '--array', '--states=all', '--format=%i %T', ...ownJobs(names, cluster)]
      const listing = await ask('squeue', args, { env: withoutFilters() })
      // With --clusters, some versions print a "CLUSTER: name" line even under --noheader.
      for (const [, id = '', state = ''] of listing.matchAll(/^\s*(\d\S*) (\S+)/gm)) {
        if (!ENDED.has(state)) active.add(onCluster(id, cluster))
      }
    }
    return active
  },

  async cancel(submission) {
    await ask('scancel', ownJobs([submission.name], clusterOf(submission)), { env: withoutFilters() })
  },
}

/** A job that --clusters has sent somewhere is known only there, so its id carries the place, as in `12_0@other`. */
function onCluster(id: string, cluster: string | undefined): string {
  return cluster === undefined ? id : `${id}@${cluster}`
}

function clusterOf({ ids }: Submission): string | undefined {
  return ids[0]?.split('@')[1]
}

function ownJobs(names: string[], cluster: string | undefined): string[] {
  return [`--user=${process.getuid?.()}`, `--name=${names.join(',')}`, ...(cluster ? [`--clusters=${cluster}`] : [])]
}

/**
 * Sends Slurm's own output, where it says why it killed a job, to the log that the job script also appends to.
 * A backslash anywhere in the path turns off the job number, %a, so in such a folder that output is dropped.
 */
function logArgs(folder: string): string[] {
  if (folder.includes('\\')) return ['--output=/dev/null']
  return [`--output=${jobFolder(folder.replaceAll('%', '%%'), '%a')}.log`, '--open-mode=append']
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
