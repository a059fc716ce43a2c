import { resolve } from 'node:path'
import { currentRuntime } from '../../host/runtime/current.js'
import type { ResolvedConfig } from '../../model/config.js'
import { EXECUTOR_NAMES } from '../../model/config.js'
import { parseShard } from '../shard/split.js'
import { DEFAULTS, MAX } from './defaults.js'
import { matchName } from './names.js'
import { type Sources, settingOf } from './settings.js'
import { parseDuration, parseInteger } from './units.js'

type ScaleSettings = Pick<ResolvedConfig, 'runtimes' | 'shard' | 'timings' | 'hostProfile' | 'executor' | 'cluster'>

/** The settings that spread a run over runtimes, shards and cluster jobs. */
export async function resolveScale(sources: Sources): Promise<ScaleSettings> {
  const shard = settingOf(sources, 'shard')
  const timings = settingOf(sources, 'timings')
  const profile = settingOf(sources, 'hostProfile')
  const executor = settingOf(sources, 'executor')
  return {
    runtimes: await resolveRuntimes(sources),
    shard: shard && parseShard(shard.value, shard.where),
    timings: timings && resolve(timings.baseDir, timings.value),
    hostProfile: profile && (await import('../cost/profile.js')).readHostProfile(profile),
    executor: executor ? matchName(executor.value, EXECUTOR_NAMES, 'executor', executor.where) : 'local',
    cluster: resolveCluster(sources),
  }
}

async function resolveRuntimes(sources: Sources): Promise<ResolvedConfig['runtimes']> {
  const setting = settingOf(sources, 'runtimes')
  if (setting === null) return [currentRuntime()]
  const { identifyRuntimes } = await import('../../host/runtime/identify.js')
  return identifyRuntimes([setting.value].flat(), setting.baseDir, setting.where.replace(/^--runtimes$/, '--runtime'))
}

function resolveCluster(sources: Sources): ResolvedConfig['cluster'] {
  const time = settingOf(sources, 'batchTime')
  const batches = settingOf(sources, 'maxBatches')
  const retries = settingOf(sources, 'batchRetries')
  return {
    args: [settingOf(sources, 'executorArgs')?.value ?? []].flat(),
    batchTimeMs: parseDuration(time?.value ?? DEFAULTS.batchTime, time?.where ?? 'the default batch time'),
    maxBatches: batches ? parseInteger(batches.value, batches.where, 1, MAX.batches) : DEFAULTS.maxBatches,
    retries: retries ? parseInteger(retries.value, retries.where, 0, MAX.batchRetries) : DEFAULTS.batchRetries,
  }
}
