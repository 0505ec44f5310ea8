package dev.timerwheel.internal.method;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Finds, in a class's bytecode, the methods that call a given method on {@code this}, in a lambda or by a reference too.
 *
 * <p>It does not follow values. A caller that has any other object of the class in hand, such as the injected proxy, is
 * left out. So it may miss a call on {@code this}, but never reports one that passes the proxy.
 */
final class SelfCalls extends ClassVisitor {

    private static final int NO_CALLER = Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE;

    private final Type self;
    private final String calleeName;
    private final String calleeDescriptor;
    private final Set<String> callers;

    private SelfCalls(Class<?> type, Method callee, Set<String> callers) {
        super(SpringAsmInfo.ASM_VERSION);
        this.self = Type.getType(type);
        this.calleeName = callee.getName();
        this.calleeDescriptor = Type.getMethodDescriptor(callee);
        this.callers = callers;
    }

    /** Returns the names of the callers in the class and its base classes. A recursion is none. */
    static List<String> of(Class<?> owner, Method callee) {
        Set<String> callers = new TreeSet<>();
        for (Class<?> type = owner; type != null && type != Object.class; type = type.getSuperclass()) {
            try (InputStream code = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
                if (code != null) {
                    new ClassReader(code).accept(new SelfCalls(type, callee, callers), ClassReader.SKIP_DEBUG);
                }
            } catch (IOException | IllegalArgumentException unreadable) {
                // This serves only a warning, which must not stop start-up.
            }
        }
        return new ArrayList<>(callers);
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        String caller = name.replaceFirst("^lambda\\$(.+)\\$\\d+$", "$1");
        boolean recursion = caller.equals(calleeName) && (!caller.equals(name) || descriptor.equals(calleeDescriptor));
        if ((access & NO_CALLER) != 0
                || recursion
                || Arrays.asList(Type.getArgumentTypes(descriptor)).contains(self)) {
            return null;
        }
        return new Body(caller.equals("<init>") || caller.equals("new") ? "the constructor" : caller);
    }

    private final class Body extends MethodVisitor {

        private final String caller;

        private boolean calls;
        private boolean hasAnother;

        Body(String caller) {
            super(SpringAsmInfo.ASM_VERSION);
            this.caller = caller;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
            calls |= opcode == Opcodes.INVOKEVIRTUAL
                    && owner.equals(self.getInternalName())
                    && isCallee(name, descriptor);
            hasAnother |= Type.getReturnType(descriptor).equals(self);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            Type[] captured = Type.getArgumentTypes(descriptor);
            calls |= captured.length == 1
                    && captured[0].equals(self)
                    && Arrays.stream(arguments)
                            .anyMatch(argument ->
                                    argument instanceof Handle target && isCallee(target.getName(), target.getDesc()));
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            hasAnother |= descriptor.contains(self.getDescriptor());
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            hasAnother |= type.equals(self.getInternalName());
        }

        @Override
        public void visitEnd() {
            if (calls && !hasAnother) {
                callers.add(caller);
            }
        }

        private boolean isCallee(String name, String descriptor) {
            return name.equals(calleeName) && descriptor.equals(calleeDescriptor);
        }
    }
}
