# Copy this file to hermes.yaml. Every setting is optional, and a variable such as OPENAI_MODEL wins over it.
model:
  name: the-model-name
  base_url: https://api.deepseek.com
  api_key: ${DEEPSEEK_API_KEY}  # from .env or the environment, so this file holds no key
  timeout: 120                  # seconds
agent:
  protocol: native              # or tags
  max_steps: 8
  request_options:
    temperature: 0
