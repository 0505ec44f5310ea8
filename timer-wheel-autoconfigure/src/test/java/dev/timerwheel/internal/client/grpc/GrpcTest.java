package dev.timerwheel.internal.client.grpc;

import io.grpc.ServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.net.InetSocketAddress;

class GrpcTest extends GrpcContract {

    @Override
    ServerBuilder<?> serverOn(InetSocketAddress address) {
        return NettyServerBuilder.forAddress(address);
    }
}
