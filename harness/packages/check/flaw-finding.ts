import { relative } from 'node:path'
import type { Finding } from '../../model/finding.js'
import { type Flaw, flawWords } from '../../model/flaw.js'

/** A flaw as a finding. It blames the user's code, and belongs to no cell. */
export function flawFinding(flaw: Flaw): Finding {
  const { kind, workload, place } = flaw
  const { does, evidence, fix } = flawWords(flaw)
  const reason = `The workload "${workload}" ${does}.`
  return {
    ...{ signature: `workload ${workload} ${kind}`, symptoms: [], outcome: null, fails: false, needs: 'nothing' },
    standing: 'excused',
    excuse: 'It says nothing about the package.',
    ...{ count: 0, cells: [], counts: {}, culprit: null, testFile: null, next: null, reproduction: null },
    blame: { on: 'your-code', reason, suspects: [] },
    cause: { code: kind, evidence, suspected: false, condition: null, remedy: fix, workaround: null },
    callSite: place && { file: relative('.', place.file), line: place.line },
    fixes: [{ kind: 'code', text: fix, tried: null }],
    example: {
      ...{ trial: 0, outcome: 'skipped', signal: null, exitCode: null, phase: null, worker: null, message: reason },
      ...{ faults: [], stacks: [], stdout: '', stderr: '', keptFolder: null },
    },
  }
}
