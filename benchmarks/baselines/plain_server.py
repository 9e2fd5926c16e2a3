"""The obvious server: each request is one call of the SavedModel. It prints its two addresses as JSON.

    python plain_server.py SAVED_MODEL
"""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import tensorflow as tf
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

model = tf.saved_model.load(sys.argv[1])
serve = model.signatures["serving_default"]
inputs = serve.structured_input_signature[1]


async def predict(request):
    rows = (await request.json())["instances"]
    tensors = {name: tf.constant([row[name] for row in rows], spec.dtype) for name, spec in inputs.items()}
    return JSONResponse({"predictions": serve(**tensors)["score"].numpy().tolist()})


class Predictor(prediction_service_pb2_grpc.PredictionServiceServicer):
    def Predict(self, request, context):
        tensors = {name: tf.constant(tf.make_ndarray(tensor)) for name, tensor in request.inputs.items()}
        return predict_pb2.PredictResponse(outputs={"score": tf.make_tensor_proto(serve(**tensors)["score"].numpy())})


rpc = grpc.server(ThreadPoolExecutor(4))
prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Predictor(), rpc)
grpc_port = rpc.add_insecure_port("127.0.0.1:0")
rpc.start()
listener = socket.create_server(("127.0.0.1", 0))
print(json.dumps({"rest": f"http://127.0.0.1:{listener.getsockname()[1]}", "grpc": f"127.0.0.1:{grpc_port}"}), flush=True)
app = Starlette(routes=[Route("/v1/models/{name}:predict", predict, methods=["POST"])])
uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False)).run([listener])
