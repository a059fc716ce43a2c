import { detectCapacity } from '../../host/capacity.js'
import { plainTask, schedule } from '../../run/scheduler/schedule.js'

export async function inParallel<T, R>(items: T[], jobs: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  const tasks = items.map((item, index) =>
    plainTask(async () => {
      results[index] = await work(item)
    }),
  )
  await schedule(tasks, detectCapacity({ jobs }))
  return results
}
