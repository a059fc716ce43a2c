// The oldest glibc that Node runs on.
import { expect, test } from 'vitest'
import { GUARDED, SWEEP, testFaults, testGuardedHeap, testSweep, testUnloading, tryGuest } from './guests.js'

const version = "node -p 'process.report.getReport().header.glibcVersionRuntime'"
const guest = await tryGuest('old-glibc', {
  crates: ['heap', 'heap-entry'],
  commands: { version, ...SWEEP, ...GUARDED },
})

test('it is glibc 2.28', () => {
  expect(guest.stdout('version')).toBe('2.28\n')
})

testFaults(guest, 'linux-x64')
testUnloading(guest)
testSweep(guest)
testGuardedHeap(guest)
