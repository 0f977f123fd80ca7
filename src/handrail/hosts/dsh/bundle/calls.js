// Enforcing the sidecar's verdicts on DSH's tool pipeline.
import { readFileSync } from 'node:fs'
import { callerOf, withConsent } from './agents.js'
import { followShells, shellFor } from './shells.js'

// These change no file, and go on working when the sidecar does not.
const READING = new Set(JSON.parse(readFileSync(new URL('reading-tools.json', import.meta.url), 'utf8')))
const SKIPPED = 'another plugin let it through before Handrail could see it. Remove or reorder that plugin.'

const unchecked = (cause) => `[handrail] refused this call, because it could not be checked: ${cause}`

export function guardCalls(ctx, sidecar) {
  const calls = new WeakMap() // exec -> { caller, shell, refusal }
  const promoted = new Map() // job id -> the call that outlasted its timeout and went on as that job

  // Another plugin can skip or overrule the listener below, but not this.
  ctx.tools.guard((exec) => {
    if (READING.has(exec.name)) return undefined
    return calls.has(exec) ? calls.get(exec).refusal : unchecked(SKIPPED)
  })

  ctx.on('tools/pre-execute', async (exec, next) => {
    if (READING.has(exec.name)) return next()
    const call = await judge(ctx, sidecar, exec).catch((error) => ({ refusal: unchecked(error.message) }))
    calls.set(exec, call)
    return call.refusal ? { kind: 'deny', reason: call.refusal } : next()
  })

  // The second layer sees the file that is really about to be written, whichever tool writes it.
  // DSH's own listener does not pass these events on, so ours must come first.
  for (const event of ['fs/write-intent', 'fs/edit-intent']) {
    const listener = async (target, exec, next) => {
      const write = { caller: callerOf(ctx, exec?.agent), call: exec?.callId ?? '', path: target.targetKey }
      const refusal = await sidecar.request('check_write', write).catch((error) => unchecked(error.message))
      if (refusal) throw Object.assign(new Error(refusal), { code: 'FS_DENIED' })
      return next()
    }
    ctx.on(event, listener, { prepend: true })
  }

  ctx.on('tools/result', (exec, result) => {
    const call = calls.get(exec)
    if (!call || call.refusal) return
    const outcome = { caller: call.caller, call: exec.callId, ok: !result.isError }
    if (result.value?.kind === 'promoted') promoted.set(result.value.jobId, outcome)
    else sidecar.tell('after_call', outcome)
    followShells(exec, call, result)
  })

  ctx.on('session/event', (_session, { type, data }) => {
    if (type !== 'job/settled' || !promoted.has(data.jobId)) return
    sidecar.tell('after_call', promoted.get(data.jobId))
    promoted.delete(data.jobId)
  })
}

async function judge(ctx, sidecar, exec) {
  const caller = callerOf(ctx, exec.agent)
  const shell = shellFor(ctx, exec, caller.cwd)
  const tool = { name: exec.name, arguments: exec.arguments, shell, language: ctx.get('ptcRuntime')?.language }
  const request = (granted) => sidecar.request('before_call', { caller, call: exec.callId, tool, granted })
  const verdict = await withConsent(ctx, sidecar, exec, request)
  return { caller, shell, refusal: verdict.allowed ? undefined : verdict.message || unchecked('no verdict was given.') }
}
