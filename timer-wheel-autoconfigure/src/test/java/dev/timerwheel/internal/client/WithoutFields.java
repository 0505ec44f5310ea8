package dev.timerwheel.internal.client;

import java.util.Set;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.beans.BeanUtils;
import org.springframework.core.OverridingClassLoader;
import org.springframework.util.ClassUtils;

/** Loads us and some libraries anew, as a later version of them would be that has renamed some private fields. */
public final class WithoutFields extends OverridingClassLoader {

    private final Set<String> renamed;

    private WithoutFields(Set<String> renamed) {
        super(WithoutFields.class.getClassLoader());
        this.renamed = renamed;
    }

    /** Takes the fields as "class.field". */
    public static void run(Set<String> renamed, Class<? extends Runnable> scenario) {
        Class<?> loaded = ClassUtils.resolveClassName(scenario.getName(), new WithoutFields(renamed));
        ((Runnable) BeanUtils.instantiateClass(loaded)).run();
    }

    @Override
    protected boolean isEligibleForOverriding(String name) {
        return name.matches(
                "(dev\\.timerwheel|feign|net\\.javacrumbs|org\\.springframework\\.(http|web|cloud|data\\.redis))\\..*");
    }

    @Override
    protected byte[] transformIfNecessary(String className, byte[] bytes) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(bytes).accept(new Renaming(className, writer), 0);
        return writer.toByteArray();
    }

    private String rename(String owner, String field) {
        return renamed.contains(owner.replace('/', '.') + "." + field) ? field + "Renamed" : field;
    }

    private final class Renaming extends ClassVisitor {

        private final String className;

        Renaming(String className, ClassWriter writer) {
            super(SpringAsmInfo.ASM_VERSION, writer);
            this.className = className;
        }

        @Override
        public FieldVisitor visitField(int access, String name, String type, String signature, Object value) {
            return super.visitField(access, rename(className, name), type, signature, value);
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
            return new MethodVisitor(api, super.visitMethod(access, name, type, signature, thrown)) {
                @Override
                public void visitFieldInsn(int opcode, String owner, String field, String fieldType) {
                    super.visitFieldInsn(opcode, owner, rename(owner, field), fieldType);
                }
            };
        }
    }
}
