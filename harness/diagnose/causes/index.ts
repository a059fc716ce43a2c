import type { CauseDefinition } from '../cause.js'
import { collectedWhileInUse } from './collected-while-in-use.js'
import { dataRace } from './data-race.js'
import { evaluatedTwice } from './evaluated-twice.js'
import { freedSharedState } from './freed-shared-state.js'
import { heldOpen } from './held-open.js'
import { leakPerWorker } from './leak-per-worker.js'
import { memoryError } from './memory-error.js'
import { notContextAware } from './not-context-aware.js'
import { notReentrant } from './not-reentrant.js'
import { realmMismatch } from './realm-mismatch.js'
import { sharedHandle } from './shared-handle.js'
import { silentFallback } from './silent-fallback.js'
import { teardownDeadlock } from './teardown-deadlock.js'
import { teardownOrder } from './teardown-order.js'
import { throwDuringTeardown } from './throw-during-teardown.js'
import { uncheckedStatus } from './unchecked-status.js'
import { unloadedCode } from './unloaded-code.js'
import { usedAfterTeardown } from './used-after-teardown.js'
import { wrongThread } from './wrong-thread.js'

/** The first cause that fits is reported, so put a narrow cause before a broad one. Each has a page in docs/causes. */
export const CAUSES: CauseDefinition[] = [
  wrongThread,
  usedAfterTeardown,
  silentFallback,
  notContextAware,
  unloadedCode,
  throwDuringTeardown,
  heldOpen,
  uncheckedStatus,
  teardownDeadlock,
  leakPerWorker,
  collectedWhileInUse,
  notReentrant,
  dataRace,
  sharedHandle,
  realmMismatch,
  freedSharedState,
  teardownOrder,
  evaluatedTwice,
  memoryError,
]
