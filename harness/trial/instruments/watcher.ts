import { join } from 'node:path'
import { LOG_VARIABLE, WATCHER_VARIABLE } from '../../cell/watcher.js'
import { readLog } from '../../host/json-file.js'
import { distFile } from '../../host/paths.js'
import { watcherFile, whyNoWatcher } from '../../host/watcher.js'
import type { Line } from '../../model/watcher-protocol.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import { preloadOf, withAdditions } from './additions.js'
import type { Instrument, LaunchSetup } from './instrument.js'

const LOG_FILE = 'napi.jsonl'

export const watcher: Required<Instrument> = {
  whyUnavailable: async (runtime) => whyNoWatcher(runtime.path),

  async attach(setup, folder): Promise<LaunchSetup> {
    return withAdditions(setup, [
      preloadOf(distFile('cell/watcher-preload.cjs')),
      { variable: WATCHER_VARIABLE, value: watcherFile() ?? '' },
      ...(folder === null ? [] : [{ variable: LOG_VARIABLE, value: join(folder, LOG_FILE) }]),
    ])
  },

  async collect(folder): Promise<InstrumentEvidence> {
    const notices = watcherRecords(folder, 'notice').map(({ message }) => message)
    if (watcherRecords(folder, 'installed').length === 0)
      notices.push('No Node process could be watched, so no Node-API call was seen.')
    return { reports: [], notices: [...new Set(notices)] }
  },
}

/** The records of one type that the watcher left in a trial's folder, oldest first. */
export function watcherRecords<T extends Line['type']>(folder: string, type: T): (Line & { type: T })[] {
  return readLog<Line & { type: T }>(join(folder, LOG_FILE)).filter((record) => record.type === type)
}
