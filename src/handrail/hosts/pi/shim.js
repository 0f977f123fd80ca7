// pi's events, passed to `Conversation`.

// pi has no sub-agents of its own: an extension or a command starts another pi. This tells that one whom it works for.
const WORKING_FOR = 'HANDRAIL_PI_CONVERSATION'

export default function (pi) {
  let current

  function of(ctx) {
    const id = ctx.sessionManager.getSessionId()
    if (current?.id !== id) {
      const parent = ctx.hasUI ? undefined : process.env[WORKING_FOR]
      const person = {
        tell: (text) => (current.ctx.hasUI ? current.ctx.ui.notify(text, 'warning') : console.error(text)),
        ask: ctx.hasUI && ((question) => current.ctx.ui.confirm('Handrail', question, { signal: current.ctx.signal })),
      }
      const caller = parent ? { session: parent, subagent: id } : { session: id }
      current = { id, parent, conversation: new Conversation({ ...caller, cwd: ctx.cwd, person }) }
    }
    current.ctx = ctx
    return current.conversation
  }

  pi.on('input', async ({ text, source }, ctx) => {
    const conversation = of(ctx)
    if (source !== 'extension' && !current.parent && (await conversation.prompt(text))) return { action: 'handled' }
  })

  pi.on('before_agent_start', async (event, ctx) => {
    const guidance = await of(ctx).guidance()
    const content = of(ctx).takeNotes()
    const added = content ? { message: { customType: 'handrail', content, display: false } } : {}
    const sections = event.systemPromptOptions?.sections // an older pi has none
    if (guidance && sections) sections.handrail = guidance
    else if (guidance) added.systemPrompt = `${event.systemPrompt}\n\n${guidance}`
    return added
  })

  pi.on('tool_call', async ({ toolCallId, toolName, input }, ctx) => {
    const reason = await of(ctx).before(toolCallId, toolName, input)
    if (!current.parent) process.env[WORKING_FOR] = current.id
    if (reason !== undefined) return { block: true, reason }
  })

  pi.on('tool_execution_end', ({ toolCallId, isError }, ctx) => of(ctx).after(toolCallId, !isError))

  pi.on('agent_end', async (_event, ctx) => {
    await of(ctx).end()
    if (process.env[WORKING_FOR] === current.id) delete process.env[WORKING_FOR]
  })

  for (const { name, description, parameters } of SETUP.tools) {
    async function execute(_id, input, _signal, _onUpdate, ctx) {
      return { content: [{ type: 'text', text: await of(ctx).runTool(name, input) }], details: {} }
    }
    pi.registerTool({ name, label: name, description, parameters, execute, executionMode: 'sequential' }) // one question at a time
  }

  pi.registerCommand('handrail', {
    description: COMMAND_DESCRIPTION,
    async handler(line, ctx) {
      const text = await of(ctx).command(line)
      if (ctx.hasUI) ctx.ui.notify(text, 'info')
      else console.error(text)
    },
  })
}
