ckpt_add_subfolders()
