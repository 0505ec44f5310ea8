package dev.timerwheel.boot4;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.UnaryOperator;

/** A gRPC service with one method from text to text, which needs no generated code. */
record TextService(UnaryOperator<String> handler) implements BindableService {

    static final MethodDescriptor<String, String> ASK = MethodDescriptor.newBuilder(new Utf8(), new Utf8())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("Text/Ask")
            .build();

    static String ask(Channel channel, String question) {
        return ClientCalls.blockingUnaryCall(channel, ASK, CallOptions.DEFAULT, question);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return ServerServiceDefinition.builder("Text")
                .addMethod(ASK, ServerCalls.asyncUnaryCall((question, answers) -> {
                    answers.onNext(handler.apply(question));
                    answers.onCompleted();
                }))
                .build();
    }

    private static final class Utf8 implements MethodDescriptor.Marshaller<String> {

        @Override
        public String parse(InputStream message) {
            try {
                return new String(message.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(UTF_8));
        }
    }
}
