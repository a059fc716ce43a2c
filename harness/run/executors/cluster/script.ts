/** What a job script runs, and where. */
export interface JobCommand {
  node: string
  entry: string
  /** The submission's folder. */
  folder: string
  /** The runner's working folder, which workloads have in a local run too. */
  cwd: string
}

/** The text of a job script. `number` is shell: digits, or the scheduler's variable. Everything else stays text. */
export function jobScript({ node, entry, folder, cwd }: JobCommand, number: string): string {
  return [
    '#!/bin/sh',
    // Schedulers look for #SBATCH and #PBS lines until the first command. With this one first, no path can be one.
    `number=${number}`,
    `exec >>${quote(folder)}/job-"$number".log 2>&1`,
    `cd ${quote(cwd)} || exit`,
    `exec ${quote(node)} ${quote(entry)} ${quote(folder)} "$number"`,
    '',
  ].join('\n')
}

/** Line breaks are closed off by quotes on both sides, for schedulers that read directives from any line. */
function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''").replace(/[\r\n]/g, "$&''")}'`
}
