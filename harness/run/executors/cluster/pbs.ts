import { HarnessError } from '../../../model/errors.js'
import { ask, type JobResources, mebibytes, minutes, type Queue, type Submission } from './queue.js'

/** How qstat and qdel exit when a job is unknown, finished (PBS Professional), or past deleting (Torque). */
const JOB_IS_GONE = [153, 35, 170]

/** PBS and Torque. Their job arrays differ in syntax, so each job is submitted by itself. */
export const pbs: Queue = {
  limitsMappedData: true,

  async *submit({ name, folder, writeScript, count, resources, extraArgs, env }) {
    const args = ['-V', '-r', 'n', '-j', 'oe', '-o', '/dev/null', ...withResources(extraArgs, resources), '-N', name]
    for (let number = 0; number < count; number++) {
      const answer = await ask('qsub', [...args, writeScript(`${number}`, `${number}`)], { cwd: folder, env })
      const id = /^\d\S*$/m.exec(answer)?.[0]
      if (id === undefined) throw new HarnessError(`qsub gave no job id. It said: ${answer || 'nothing'}`)
      yield id
    }
  },

  async active(submissions) {
    const ids = submissions.flatMap((submission) => submission.ids)
    if (ids.length === 0) return new Set()
    return activeIn(await ask('qstat', ['-f', ...ids], { okCodes: [0, ...JOB_IS_GONE] }), submissions)
  },

  async cancel(submission) {
    const ids = await this.active([submission])
    if (ids.size === 0) return
    try {
      await ask('qdel', [...ids], { okCodes: [0, ...JOB_IS_GONE] })
    } catch (error) {
      // A job that has ended meanwhile makes qdel fail too.
      if ((await this.active([submission])).size > 0) throw error
    }
  },
}

/** Puts every resource in one `-l`, because some qsubs read only the last. The user's replace ours. */
export function withResources(args: string[], { cores, memoryBytes, wallTimeMs }: JobResources): string[] {
  const others: string[] = []
  const theirs: string[] = []
  const rest = args.values()
  for (const arg of rest) {
    if (arg.startsWith('-l')) theirs.push(...(arg.slice(2).trim() || rest.next().value || '').split(','))
    else others.push(arg)
  }
  const total = minutes(wallTimeMs)
  const ours = {
    nodes: `1:ppn=${cores}`,
    mem: `${mebibytes(memoryBytes)}mb`,
    walltime: `${Math.floor(total / 60)}:${String(total % 60).padStart(2, '0')}:00`,
  }
  const named = theirs.map((item) => item.split('=')[0])
  // PBS Professional refuses its `select` beside the older way to ask for cores and memory.
  const replaced = named.includes('select') ? [...named, 'nodes', 'mem'] : named
  const kept = Object.entries(ours).filter(([key]) => !replaced.includes(key))
  return [...others, '-l', [...kept.map(([key, value]) => `${key}=${value}`), ...theirs].join(',')]
}

/** Reads the output of `qstat -f`. It may spell a job's server otherwise than qsub did, so ids match by number. */
function activeIn(listing: string, submissions: Submission[]): Set<string> {
  const live = new Set<string>()
  for (const entry of listing.split(/^Job Id:\s*/m).slice(1)) {
    const field = (name: string) => new RegExp(`^\\s*${name} = (.*)$`, 'm').exec(entry)?.[1]?.trim()
    if (!/^[CFX]$/.test(field('job_state') ?? '')) live.add(`${field('Job_Name')} ${Number.parseInt(entry, 10)}`)
  }
  return new Set(
    submissions.flatMap(({ name, ids }) => ids.filter((id) => live.has(`${name} ${Number.parseInt(id, 10)}`))),
  )
}
