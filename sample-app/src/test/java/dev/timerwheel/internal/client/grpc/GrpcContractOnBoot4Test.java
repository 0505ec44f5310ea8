package dev.timerwheel.internal.client.grpc;

import io.grpc.ServerBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.net.InetSocketAddress;

class GrpcContractOnBoot4Test extends GrpcContract {

    @Override
    ServerBuilder<?> serverOn(InetSocketAddress address) {
        return NettyServerBuilder.forAddress(address);
    }
}
