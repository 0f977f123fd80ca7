// What Handrail adds to DSH: the model's tools and guidance, and the person's slash command.
import { callerOf, sandboxOf, withConsent } from './agents.js'
import { LONG_SECONDS } from './sidecar.js'

const RESULT = {
  schema: {
    type: 'object',
    properties: { ok: { type: 'boolean' }, text: { type: 'string' }, error: { type: 'string' } },
    required: ['ok'],
    additionalProperties: false,
  },
  render: (_args, { text, error }) => [{ type: 'text', text: text ?? error ?? '' }],
}

const notices = new WeakMap() // agent -> the latest

export async function offerTools(ctx, sidecar) {
  let offered = false
  async function offer() {
    const tools = await sidecar.tell('tools', {})
    if (!tools || offered) return
    offered = true
    // A JavaScript plugin that is still mounted may have taken a name.
    for (const tool of tools) attempt(ctx, () => ctx.tools.register({ ...tool, output: RESULT, execute }))
  }

  async function execute(args, exec) {
    const caller = callerOf(ctx, exec.agent)
    const sandbox = sandboxOf(ctx, exec.agent)
    const tool = { name: exec.name, arguments: args }
    const request = (granted) => sidecar.request('run_tool', { caller, tool, sandbox, granted }, LONG_SECONDS)
    const reply = await withConsent(ctx, sidecar, exec, request).catch((error) => ({ result: { ok: false, error: error.message } }))
    return reply.result
  }

  // The text depends on the settings, which can change while DSH runs.
  attempt(ctx, () => ctx.systemPrompt.section({ name: 'safety:policy', order: 200, text: '', interpolate: false }))
  ctx.on('system-prompt/assemble', async (assembly, context, next) => {
    const section = assembly.sections.find(({ name }) => name === 'safety:policy')
    const guidance = await sidecar.tell('guidance', { caller: callerOf(ctx, context.agent) })
    if (guidance && section) section.text = guidance
    if (guidance && !offered) await offer()
    return next()
  })
  await offer()
}

export function offerCommand(ctx, sidecar) {
  async function handler({ agent, rawInput }) {
    if (rawInput.trim() === 'notice') return { kind: 'success', text: notices.get(agent) ?? 'There is no notice.' }
    try {
      const text = await sidecar.request('command', { caller: callerOf(ctx, agent), line: rawInput }, LONG_SECONDS)
      return { kind: 'success', text }
    } catch (error) {
      return { kind: 'error', text: `handrail: ${error.message}` }
    }
  }
  const input = { hint: 'status | budget [extend] | approvals | allow ID | revoke ID | log | diff | find TEXT | rewind | undo | redo' }
  const command = { name: 'handrail', description: 'See what the guard is doing, approve a change or take a turn back', input, handler }
  ctx.inject(['commands'], (scope) => void scope.commands.register(command))
}

// A command's output is the one thing that DSH shows to the person and not to the model. Without a UI there is stderr.
export async function showNotice(ctx, agent, notice) {
  console.error(notice)
  // Only the start of a command's output shows, so that is the loss, and the way back is what can be typed right there.
  notices.set(agent, notice.replace(/^Handrail: /, '').replace(/`handrail (?=rewind|diff|undo)/g, '`/handrail '))
  try {
    await ctx.get('commands')?.execute(agent, '/handrail notice', [], new AbortController().signal)
  } catch (error) {
    ctx.logger.warn(error)
  }
}

function attempt(ctx, register) {
  try {
    register()
  } catch (error) {
    ctx.logger.warn(error)
  }
}
