// Scores Ferry's cache with a copy of http-tests/cache-tests, in its mode for private caches.
//
//     node score.mjs SUITE FRONT_END [CACHE_DIRECTORY]
//
// The suite's server listens on every interface, so this runs only where loopback is the only one.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { networkInterfaces } from 'node:os'
import { resolve } from 'node:path'

const [suite, frontEnd, ...storage] = process.argv.slice(2)
if (!frontEnd || Object.keys(networkInterfaces()).join() !== 'lo') {
  console.error('usage, in a network namespace with only lo up: node score.mjs SUITE FRONT_END [CACHE_DIRECTORY]')
  process.exit(2)
}

/** Starts a program that ends with this one, and returns the first thing that it prints. */
async function start (program, args, env) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] })
  process.on('exit', () => child.kill())
  return String(await once(child.stdout, 'data')).trim()
}

const load = path => import(resolve(suite, path))
const { default: groups } = await load('tests/index.mjs')
const { runTests, getResults } = await load('test-engine/client/runner.mjs')
const { determineTestResult, resultTypes } = await load('test-engine/lib/results.mjs')

await start(process.execPath, [resolve(suite, 'test-engine/server/server.mjs')], {
  npm_config_protocol: 'http', npm_config_port: '8000', npm_config_pidfile: '/dev/null'
})
const port = await start(frontEnd, ['http://127.0.0.1:8000', ...storage])
await runTests(groups, true, `http://127.0.0.1:${port}`)

const results = getResults()
const tests = groups.flatMap(group => group.tests).filter(test => test.id in results)
let isEnough = true
for (const [kind, floor] of [['required', 125], ['optimal', 60]]) {
  const all = tests.filter(test => (test.kind ?? 'required') === kind)
  const failed = all.filter(test => determineTestResult(groups, test.id, results) !== resultTypes.pass)
  console.log(`${kind}: ${all.length - failed.length} of ${all.length}`)
  for (const { id } of failed) console.log(`  ${id}: ${results[id][1] ?? 'a test that it depends on failed'}`)
  isEnough &&= all.length - failed.length >= floor
}
process.exit(isEnough ? 0 : 1)
