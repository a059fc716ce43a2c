// For a workload that is a test file. Each call evaluates the file and runs its tests, with the real framework. These
// stand inside `load`, so they may use no other step. Mocha's config stays behind, since the script must travel.

export async function runWithMocha(evaluate, ui) {
  const mocha = new (require('mocha'))({ ui, timeout: 0, reporter: class Silent {} })
  mocha.suite.emit('pre-require', globalThis, __filename, mocha)
  await evaluate()
  const failures = []
  await new Promise((done) => {
    const runner = mocha.run(() => done(runner.dispose())).on('fail', (_, error) => failures.push(error))
  })
  if (failures.length > 0) throw failures[0]
}

export async function runWithNodeTest(evaluate) {
  let failure
  await require('node:test').test('the file', async (file) => {
    file.afterEach((one) => {
      failure ??= one.error?.cause
    })
    await evaluate()
    await file.test('its end', { skip: true })
  })
  if (!failure) return
  // The runner would catch the error again.
  process.removeAllListeners('unhandledRejection').removeAllListeners('uncaughtException')
  throw failure
}
