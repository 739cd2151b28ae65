"""The web page, OpenAI's audio API and the WebSocket, on one loaded model."""
