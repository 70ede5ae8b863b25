from fastapi import FastAPI

app = FastAPI()


@app.get("/")
async def empty():
    return {}
