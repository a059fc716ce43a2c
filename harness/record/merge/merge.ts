import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { groupBy } from '../../model/collections.js'
import type { Provenance, RunResult } from '../../model/result.js'
import { exitCodeOf } from '../../verdict/exit-code.js'
import { linkLatest } from '../folders.js'
import { joinFindings } from '../join-findings.js'
import { ARTIFACTS_FOLDER, EVENTS_FILE, type RecordHeader, type RecordLine, STARTERS_FOLDER } from '../layout.js'
import { readLines } from '../lines.js'
import { createLineMigrator } from '../migrate.js'
import { type RunRecord, readRecord } from '../read.js'
import { createMask } from '../secrets/mask.js'
import { RecordWriter, recording } from '../write.js'
import { checkShards, nameOf, type Shard, shareOf } from './compatible.js'

/** Joins the records of all the shards of a run into a new one, in `out` or else in a default folder. */
export async function mergeRecords(
  paths: string[],
  out: string | undefined,
  resultOf: (record: RunRecord) => Promise<RunResult>,
): Promise<RunResult> {
  const shards = checkShards(paths.map((path) => ({ ...readRecord(path), path })))
  for (const shard of shards) shard.result = await resultOf(shard)
  const header = mergedHeader(shards)
  const writer = RecordWriter.create(out, header)
  try {
    for (const shard of shards) copyRecord(shard.folder, writer)
    const result = mergedResult(shards, header, writer.folder)
    writer.saveResult(result)
    if (out === undefined) recording(writer.folder, () => linkLatest(writer.folder))
    // Shards from 0.1.0 have their secrets unmasked.
    return createMask(header).output(result)
  } finally {
    writer.close()
  }
}

function mergedHeader(shards: Shard[]): RecordHeader {
  const { header, part } = shards[0] as Shard
  const cells = groupBy(
    shards.flatMap((shard) => shard.header.cells),
    (cell) => shareOf(part, cell),
  )
  const provenances = shards.map(({ result, header }) => result.provenance ?? header.provenance)
  return {
    ...header,
    startedAt: shards.map((shard) => shard.header.startedAt).sort()[0] ?? header.startedAt,
    shard: null,
    config: header.config && { ...header.config, shard: null },
    cells: part.allIds.flatMap((id) => cells.get(id) ?? []),
    provenance: {
      ...(provenances[0] as Provenance),
      checksums: Object.assign({}, ...provenances.map(({ checksums }) => checksums).reverse()),
    },
  }
}

function mergedResult(shards: Shard[], header: RecordHeader, folder: string): RunResult {
  const results = new Map(shards.flatMap(({ result }) => result.cells.map((cell) => [cell.id, cell] as const)))
  const cells = header.cells.flatMap(({ id }) => results.get(id) ?? [])
  const unfinished = header.cells.map(({ id }) => id).filter((id) => !results.has(id))
  const incomplete = shards.filter(({ result }) => !result.complete)
  const complete = incomplete.length === 0 && unfinished.length === 0
  const broken = shards.some(({ result }) => result.exitCode === 4)
  const isScan = shards.some(({ result }) => result.scan)
  const exitCode =
    isScan && complete && header.cells.length === 0 ? 0 : exitCodeOf(cells, { signal: null, broken, complete })
  return {
    formatVersion: 1,
    ok: exitCode === 0,
    complete,
    seed: header.seed,
    startedAt: header.startedAt,
    durationMs: Math.max(...shards.map(({ result }) => result.durationMs)),
    exitCode,
    folder,
    findings: joinFindings(shards.flatMap(({ result }) => result.findings)),
    cells,
    unfinished,
    notices: [
      ...incomplete.map((shard) => `The run is incomplete: ${nameOf(shard)} did not finish.`),
      ...shards.flatMap(({ part, result }) =>
        result.notices.map((text) => `Shard ${part.index}/${part.count}: ${text}`),
      ),
    ],
    provenance: header.provenance,
    check: null,
    ...(isScan && {
      scan: shards.flatMap(({ result }) => result.scan ?? []).sort((a, b) => a.target.localeCompare(b.target, 'en')),
      gaps: [...new Set(shards.flatMap(({ result }) => result.gaps ?? []))],
      clashes: shards.flatMap(({ result }) => result.clashes ?? []),
    }),
  }
}

/** The events and artifacts go along, so that `replay` and the reports' links work without the shards. */
function copyRecord(folder: string, writer: RecordWriter): void {
  recording(writer.folder, () => {
    for (const name of [ARTIFACTS_FOLDER, STARTERS_FOLDER].filter((each) => existsSync(join(folder, each)))) {
      cpSync(join(folder, name), join(writer.folder, name), { recursive: true, verbatimSymlinks: true })
    }
    const migrateLine = createLineMigrator()
    for (const { value } of readLines<RecordLine>(join(folder, EVENTS_FILE))) writer.append(migrateLine(value))
  })
}
