// Linux on arm64: a real kernel under qemu.
import { expect, test } from 'vitest'
import { GUARDED, testFaults, testGuardedHeap, testUnloading, tryGuest } from './guests.js'

const FORKING = '--backend native --workload loop --mode fork-after-parallel --workers 1 --iterations 1'
const guest = await tryGuest('arm64', {
  crates: ['heap', 'heap-entry', 'rayon', 'selection'],
  commands: { ...GUARDED, reference: `isomatrix run --reference ${FORKING} --reporter json` },
})

testFaults(guest, 'linux-arm64')
testUnloading(guest)
testGuardedHeap(guest)

test('the native layer aborts in a child that is forked after parallel work', () => {
  expect(guest.cells('reference').loop).toMatchObject({ ok: true, outcome: 'crashed', signal: 'SIGABRT' })
})
