import { type Condition, conditionOf } from '../model/condition.js'
import type { ModeName } from '../model/modes.js'
import type { Cause } from '../model/result.js'
import type { CauseDefinition, Match, Situation } from './cause.js'
import { CAUSES } from './causes/index.js'
import { describeUnknown, unknown } from './causes/unknown.js'
import { type Binary, describeBinaries, type Evidence, loadedBinaries, type Symptoms } from './evidence.js'
import { brokeRule } from './misuse.js'
import { chooseWorkaround } from './workarounds.js'

export interface FailedTrial {
  trial: Symptoms
  mode: ModeName
  /** The binaries to suspect. By default, those that the trial loaded. */
  binaries?: Binary[]
  /** Without it nothing more is run: a cause that needs a contrast run is then only suspected, or not found. */
  contrast?: Evidence['contrast']
}

export interface Diagnosis extends Match {
  code: string
  condition: Condition | null
  /** Chooses the fix and the workaround. It is a step of its own, since trying a workaround takes more trials. */
  advise(situation: Situation, tries?: boolean): Promise<Pick<Cause, 'remedy' | 'workaround'>>
}

const noContrast: Evidence['contrast'] = async () => undefined

/** Names the cause of any failed trial, or says that it is `unknown`. */
export async function diagnose({ trial, mode, binaries, contrast }: FailedTrial): Promise<Diagnosis> {
  const evidence: Evidence = {
    trial,
    mode,
    binaries: binaries ?? (await describeBinaries(loadedBinaries(trial))),
    alone: contrast === undefined,
    contrast: contrast ?? noContrast,
  }
  const [cause, match] = await firstMatch(evidence)
  return {
    code: cause.code,
    condition: conditionOf(trial.faults),
    evidence: match.evidence,
    doubt: match.doubt !== null && contrast === undefined ? 'No contrast run was made to confirm it.' : match.doubt,
    advise: async (situation, tries = true) => ({
      remedy: typeof cause.remedy === 'string' ? cause.remedy : cause.remedy(situation),
      workaround: await chooseWorkaround(cause, tries ? evidence : { mode, contrast: noContrast }),
    }),
  }
}

async function firstMatch(evidence: Evidence): Promise<[CauseDefinition, Match]> {
  for (const cause of CAUSES) {
    const match = brokeRule(evidence.trial, cause.misuses ?? [])
    if (match) return [cause, match]
  }
  for (const rule of ['match', 'matchByContrast'] as const) {
    for (const cause of CAUSES) {
      const match = await cause[rule]?.(evidence)
      if (match) return [cause, match]
    }
  }
  return [unknown, describeUnknown(evidence)]
}
